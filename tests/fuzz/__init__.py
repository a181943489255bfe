"""`make fuzz`: see docs/development/testing.md."""
