"""C3D file to Trial: markers under canonical names, in metres, Z up, gaps as NaN."""
