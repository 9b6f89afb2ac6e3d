"""Multi-order contextual co-occurrence: response maps, and descriptors of neighbourhoods in them."""
