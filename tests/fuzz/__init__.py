"""`make fuzz`: see docs/development/building.md."""
