"""A marker file to one Trial for each person: markers in metres, with what their labels can mean."""
