"""The exercises: a stub and its checks each."""
