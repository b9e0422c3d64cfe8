{% set root = opts.root_dir | path_join('srv/www') %}

site-settings:
  file.serialize:
    - name: {{ root }}/settings.json
    - serializer: json
    - dataset_pillar: site
    - makedirs: True

site-reload:
  cmd.run:
    - name: echo 'Reloading {{ pillar.site.name }}'
    - onchanges:
      - file: site-settings
