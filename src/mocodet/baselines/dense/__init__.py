"""The dense baseline: small trained heads on a frozen network. Only `training/` needs PyTorch."""
