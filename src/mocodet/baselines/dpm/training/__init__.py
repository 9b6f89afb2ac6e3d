"""Training the baseline from boxes: a latent SVM, started from whitened templates."""
