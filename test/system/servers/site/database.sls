postgresql:
  service.running:
    - enable: True
    - watch:
      - pkg: servers

{% for role, password in pillar.passwords.items() %}
{{ role }}-role:
  postgres_user.present:
    - name: {{ role }}
    - password: {{ password | yaml_encode }}
    - require:
      - service: postgresql
{% endfor %}

shop-database:
  postgres_database.present:
    - name: shop
    - owner: shop
    - require:
      - postgres_user: shop-role

citext:
  postgres_extension.present:
    - maintenance_db: shop
    - require:
      - postgres_database: shop-database

reports-schema:
  postgres_schema.present:
    - name: reports
    - dbname: shop
    - owner: reports

reports-connect:
  postgres_privileges.present:
    - name: reports
    - object_name: shop
    - object_type: database
    - privileges: [CONNECT]
