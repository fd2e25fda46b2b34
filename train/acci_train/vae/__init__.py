"""The VAE of SAC-ACCI: named slots, matched pairs, the networks and their losses."""
