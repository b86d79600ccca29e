"""`combine`, for forecasts that the user already has."""
