"""What configures the program: its own tables, its options' values, and the YAML files that users write."""
