"""From clusters to findings: breast, muscle, density and masses."""
