// A tree for real minions. Its run waits at a gate, and its last state fails where a minion has no licence file.
export const SITE = {
  'salt/site.sls': `
settings:
  file.managed:
    - name: @/{{ grains.id }}.conf
    - contents: ['port = 8080', 'workers = 4']
migrate:
  cmd.run:
    - name: echo waiting at the gate; until test -e @/gate; do sleep .1; done
licence:
  cmd.run:
    - name: cat @/{{ grains.id }}.licence
announce:
  cmd.run:
    - name: echo up
    - require: [licence]
`,
  'web1.conf': 'port = 80\nworkers = 4\n',
  'web2.conf': 'port = 80\nworkers = 4\n',
  'web1.licence': 'valid',
  'db1.licence': 'valid',
};
