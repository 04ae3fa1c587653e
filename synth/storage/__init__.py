"""Files and folders, on disk or in S3, that appear whole or not at all."""
