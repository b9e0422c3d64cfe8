repository:
  pkgrepo.managed:
    - name: deb [trusted=yes] file:{{ pillar.repository }} ./
    - file: /etc/apt/sources.list.d/local.sources

servers:
  pkg.installed:
    - pkgs: [nginx, postgresql]
    - require:
      - pkgrepo: repository
