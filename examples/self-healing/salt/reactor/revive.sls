{% if not data.nginx.running %}
revive:
  local.state.apply:
    - tgt: [{{ data.id | yaml_dquote }}]
    - tgt_type: list
    - ret: smtp
    - args:
        - mods: nginx-running
        - queue: True
{% endif %}
