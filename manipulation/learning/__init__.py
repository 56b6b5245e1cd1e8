"""The small pixel policy: pretraining it, and adapting it with LoRA. It needs torch."""
