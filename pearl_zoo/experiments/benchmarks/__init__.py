"""What measures the product: its speed, its scores and its pretrained agents."""
