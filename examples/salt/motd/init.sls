# Paths start at root_dir, so that this tree needs no root and changes nothing outside the scratch folder.
motd:
  file.managed:
    - name: {{ opts.root_dir | path_join('etc/motd') }}
    - source: salt://motd/motd.jinja
    - template: jinja
    - makedirs: True
