"""What the data would show if nothing depended on anything."""
