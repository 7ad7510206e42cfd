# With NVIDIA's container toolkit, add `-f docker/compose.gpu.yaml`. Without it, Docker refuses this.
services:
  demo:
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
