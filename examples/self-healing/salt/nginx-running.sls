nginx:
  service.running
