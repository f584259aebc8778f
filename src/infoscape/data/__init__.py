"""Tables as the rest of the package sees them: validated columns, their kinds, and binning."""
