"""Says which factor failed to transfer: fits the simulator to a recording, and prices what differs."""
