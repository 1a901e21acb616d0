"""Every network maps (fragments, frames, bands) in dB below the peak to logits and its last hidden layer."""
