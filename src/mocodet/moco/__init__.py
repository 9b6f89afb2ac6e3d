"""Multi-order contextual co-occurrence: response maps, and descriptors of a window's neighbourhood in them."""
