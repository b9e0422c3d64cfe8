// Each folder of src/ and the folders that it may import. docs/architecture.md explains the layers.
const base = ['lang', 'system'];
const modules = [
  ...base,
  'config',
  'target',
  'files',
  'git',
  'contract',
  'render',
  'pillar',
  'state',
  'schedule',
  'returners',
  'reactor',
  'extensions',
];
const mayImport = {
  lang: [],
  system: ['lang'],
  config: base,
  target: base,
  files: base,
  git: [...base, 'config', 'files'],
  output: [...base, 'config'],
  link: base,
  contract: [...base, 'config', 'files'],
  render: [...base, 'config', 'files', 'contract'],
  pillar: [...base, 'config', 'target', 'files', 'git', 'contract', 'render'],
  state: [...base, 'config', 'target', 'files', 'contract', 'render'],
  modules,
  reactor: [...base, 'config', 'files', 'contract', 'render'],
  extensions: [...base, 'config', 'target', 'files', 'contract'],
  schedule: [...base, 'config'],
  returners: [...base, 'config', 'contract', 'output', 'extensions'],
  runtime: [...modules, 'modules', 'link'],
  store: [...base, 'link'],
  client: [...base, 'config', 'link', 'target'],
  minion: [...modules, 'modules', 'runtime', 'link'],
  master: [...modules, 'runtime', 'link', 'store', 'client'],
  api: [...modules, 'output', 'runtime', 'link', 'store', 'client', 'master'],
  doctor: [...modules, 'modules', 'runtime', 'link', 'store', 'client', 'minion', 'master'],
};

// A syndic dials its upper master with the minion's own code.
const dialling = '^src/minion/(master-link|keys|id)\\.ts$';

module.exports = {
  forbidden: [
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    { name: 'unresolved', severity: 'error', from: {}, to: { couldNotResolve: true } },
    {
      name: 'unlisted-folder',
      severity: 'error',
      from: { path: '^src/', pathNot: `^src/(${[...Object.keys(mayImport), 'cli'].join('|')})/` },
      to: {},
    },
    ...Object.entries(mayImport).map(([folder, allowed]) => ({
      name: `${folder}-imports-one-way`,
      severity: 'error',
      from: { path: `^src/${folder}/` },
      to: {
        path: '^src/',
        pathNot: [`^src/(${[folder, ...allowed].join('|')})/`, ...(folder === 'master' ? [dialling] : [])],
      },
    })),
    {
      name: 'only-a-syndic-dials',
      severity: 'error',
      from: { path: '^src/master/', pathNot: '^src/master/syndic/' },
      to: { path: dialling },
    },
    {
      name: 'lang-is-pure',
      severity: 'error',
      from: { path: '^src/lang/' },
      to: { dependencyTypes: ['core'], path: '^(node:)?(fs|net|tls|dns|https?|child_process|worker_threads)' },
    },
    {
      name: 'native-addon-only-in-store',
      severity: 'error',
      from: { pathNot: '^src/store/' },
      to: { path: 'node_modules/libsql/' },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
