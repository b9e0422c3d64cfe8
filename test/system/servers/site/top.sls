base:
  '*': [packages, web, database]
