"""Detection evolution (Algorithm 1). It sees candidates and their features, never the DPM."""
