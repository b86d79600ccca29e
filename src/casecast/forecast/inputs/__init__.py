"""What a series' rows say at each origin, in standard units: its routine, features and timeline."""
