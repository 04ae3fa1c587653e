# docker compose -f docker/compose.yaml -f docker/compose.gpu.yaml up --build
services:
  worker:
    environment:
      NVIDIA_DRIVER_CAPABILITIES: compute,graphics,utility  # OptiX comes with graphics
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
