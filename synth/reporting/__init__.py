"""What users are told: errors, progress bars and HTML pages."""
