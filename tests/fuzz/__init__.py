"""`make fuzz`: see docs/building.md."""
