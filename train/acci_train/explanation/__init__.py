"""What a run's latents hold and what its policy does with them: the analyses of the thesis's section 5.4."""
