site:
  name: {{ grains.id }}.example.com
  port: 8080
