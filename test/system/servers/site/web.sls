shop-account:
  user.present:
    - name: shop
    - system: True
    - home: /srv/shop
    - shell: /usr/sbin/nologin

/srv/shop/public/index.html:
  file.managed:
    - contents: The shop on {{ grains.host }}
    - user: shop
    - makedirs: True
    - require:
      - user: shop-account

/etc/nginx/sites-available/shop:
  file.managed:
    - contents: server { listen 80 default_server; root /srv/shop/public; }
    - require:
      - pkg: servers

/etc/nginx/sites-enabled/default:
  file.symlink:
    - target: /etc/nginx/sites-available/shop
    - require:
      - file: /etc/nginx/sites-available/shop

nginx:
  service.running:
    - enable: True
    - watch:
      - file: /etc/nginx/*
