"""What is particular to each kind of resource that a file can define."""
