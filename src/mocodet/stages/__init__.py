"""The stages that improve a baseline's candidates, one after another."""
