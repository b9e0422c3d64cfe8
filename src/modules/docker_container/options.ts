// A container's options, and their fields in the Engine API.
import { type Args, p, type Param } from '../../contract/params.ts';
import { repr, str } from '../../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { differences } from '../docker/compare.ts';
import { at, dictAt } from '../docker/engine.ts';
import * as forms from '../docker/forms.ts';

const { bytes, command, flag, pairs, text, texts, whole } = forms;

/** Each field of a section: its form, its option, and the option's other names. */
type Section = Readonly<Record<string, readonly [form: Param<Value | undefined>, ...names: string[]]>>;

const CONFIG: Section = {
  Cmd: [command, 'command', 'cmd'],
  Domainname: [text, 'domainname'],
  Entrypoint: [command, 'entrypoint'],
  Env: [forms.joinedPairs('='), 'environment', 'env'],
  ExposedPorts: [forms.ports, 'ports', 'expose'],
  Healthcheck: [forms.healthcheck, 'healthcheck'],
  Hostname: [text, 'hostname'],
  Labels: [forms.labels, 'labels', 'label'],
  MacAddress: [text, 'mac_address'],
  NetworkDisabled: [flag, 'network_disabled'],
  OpenStdin: [flag, 'stdin_open', 'interactive'],
  StopSignal: [text, 'stop_signal'],
  StopTimeout: [whole, 'stop_timeout'],
  Tty: [flag, 'tty'],
  User: [text, 'user'],
  Volumes: [texts, 'volumes', 'volume'],
  WorkingDir: [text, 'working_dir', 'workdir'],
};

const HOST_CONFIG: Section = {
  AutoRemove: [flag, 'auto_remove', 'rm'],
  Binds: [forms.binds, 'binds'],
  BlkioWeight: [whole, 'blkio_weight'],
  CapAdd: [texts, 'cap_add'],
  CapDrop: [texts, 'cap_drop'],
  CgroupParent: [text, 'cgroup_parent'],
  CpuPeriod: [whole, 'cpu_period'],
  CpuQuota: [whole, 'cpu_quota'],
  CpuShares: [whole, 'cpu_shares'],
  CpusetCpus: [text, 'cpuset_cpus', 'cpuset'],
  CpusetMems: [text, 'cpuset_mems'],
  Devices: [forms.devices, 'devices'],
  Dns: [texts, 'dns'],
  DnsOptions: [texts, 'dns_opt', 'dns_option'],
  DnsSearch: [texts, 'dns_search'],
  ExtraHosts: [forms.joinedPairs(':'), 'extra_hosts'],
  GroupAdd: [texts, 'group_add'],
  Init: [flag, 'init'],
  IpcMode: [text, 'ipc_mode', 'ipc'],
  Links: [forms.joinedPairs(':'), 'links'],
  LogConfig: [forms.mapping, 'log_config'],
  Memory: [bytes, 'mem_limit', 'memory'],
  MemoryReservation: [bytes, 'mem_reservation'],
  MemorySwap: [bytes, 'memswap_limit', 'memory_swap'],
  MemorySwappiness: [whole, 'mem_swappiness'],
  NanoCpus: [whole, 'nano_cpus'],
  NetworkMode: [text, 'network_mode'],
  OomKillDisable: [flag, 'oom_kill_disable'],
  OomScoreAdj: [whole, 'oom_score_adj'],
  PidMode: [text, 'pid_mode'],
  PidsLimit: [whole, 'pids_limit'],
  PortBindings: [forms.portBindings, 'port_bindings', 'publish'],
  Privileged: [flag, 'privileged'],
  PublishAllPorts: [flag, 'publish_all_ports', 'publish_all'],
  ReadonlyRootfs: [flag, 'read_only'],
  RestartPolicy: [forms.restartPolicy, 'restart_policy', 'restart'],
  Runtime: [text, 'runtime'],
  SecurityOpt: [texts, 'security_opt', 'security_opts'],
  ShmSize: [bytes, 'shm_size'],
  StorageOpt: [pairs, 'storage_opt'],
  Sysctls: [pairs, 'sysctls', 'sysctl'],
  Tmpfs: [forms.mapping, 'tmpfs'],
  Ulimits: [forms.ulimits, 'ulimits', 'ulimit'],
  UsernsMode: [text, 'userns_mode', 'user_ns_mode'],
  UTSMode: [text, 'uts_mode'],
  VolumeDriver: [text, 'volume_driver'],
  VolumesFrom: [texts, 'volumes_from'],
};

const SECTIONS = Object.entries({ Config: CONFIG, HostConfig: HOST_CONFIG });

/** The daemon has defaults of its own for these, so they are compared only where a state gives them. */
const DAEMON_DECIDES = ['Hostname', 'MacAddress', 'IpcMode', 'LogConfig', 'MemorySwap', 'Runtime', 'ShmSize'];

const NOT_TRANSLATED =
  'blkio_weight_device device_read_bps device_read_iops device_write_bps device_write_iops host_config lxc_conf mounts device_requests device_cgroup_rules cgroupns platform';

export const optionParams: Readonly<Record<string, Param<Value | undefined>>> = Object.fromEntries([
  ...SECTIONS.flatMap(([, fields]) =>
    Object.values(fields).flatMap(([form, ...names]) => names.map((name) => [name, form])),
  ),
  ['detach', flag],
  ['log_driver', text],
  ['log_opt', pairs],
  ...NOT_TRANSLATED.split(' ').map((name) => [name, p.unsupported]),
]);

/** Whether the state gives this option, by any of its names. */
export function isGiven(args: Args<typeof optionParams>, option: string): boolean {
  const all = SECTIONS.flatMap(([, fields]) => Object.values(fields).map(([, ...names]) => names));
  const names = all.find((each) => each.includes(option)) ?? [option];
  return names.some((name) => Object.hasOwn(optionParams, name) && args[name] !== undefined);
}

const setOf = (keys: Iterable<Value>) => new Dict(Array.from(keys, (key) => [key, new Dict()]));

/** `Config` and `HostConfig`, with only the fields that the state gives. */
export function specOf(args: Args<typeof optionParams>, ignoresCollisions: boolean): Dict {
  const read = ([, ...names]: Section[string]) => {
    const given = names.filter((name) => args[name] !== undefined);
    if (given.length > 1 && !ignoresCollisions)
      throw new BrineError('argument.invalid', `'${given.join("' and '")}' are one option; give one`);
    return given[0] === undefined ? undefined : args[given[0]];
  };
  const [config, host] = SECTIONS.map(([, fields]) =>
    dict(Object.fromEntries(Object.entries(fields).map(([field, option]) => [field, read(option)]))),
  ) as [Dict, Dict];
  if (!host.has('LogConfig') && (args.log_driver ?? args.log_opt) !== undefined)
    host.set('LogConfig', dict({ Type: args.log_driver ?? 'none', Config: args.log_opt }));
  // As Salt does, so that either takes the other's containers as they are.
  if (!args.detach) config.set('AttachStdout', true).set('AttachStderr', true);
  if (!args.detach && config.get('OpenStdin')) config.set('AttachStdin', true).set('StdinOnce', true);
  if (host.has('ExtraHosts')) host.set('ExtraHosts', asList(host.get('ExtraHosts')).map(str).sort());
  const targets = asList(host.get('Binds')).flatMap((bind) => str(bind).split(':')[1] ?? []);
  config.set('Volumes', setOf([...asList(config.get('Volumes')), ...targets]));
  config.set('ExposedPorts', setOf([...asList(config.get('ExposedPorts')), ...dictAt(host, 'PortBindings').keys()]));
  return dict({ Config: config, HostConfig: host });
}

/** What Docker will report for a container that is made from this. */
export function withImage(spec: Dict, image: Value): Dict {
  const [own, inherited] = [dictAt(spec, 'Config'), dictAt(image, 'Config')];
  const config = new Dict([...inherited, ...own]);
  if (own.has('Entrypoint') && !own.has('Cmd')) config.delete('Cmd');
  for (const field of ['Labels', 'Volumes', 'ExposedPorts', 'Healthcheck'])
    config.set(field, new Dict([...dictAt(inherited, field), ...dictAt(own, field)]));
  const variables = [inherited, own].flatMap((each) => asList(each.get('Env')));
  config.set('Env', [...new Map(variables.map((each) => [str(each).split('=')[0], each])).values()]);
  return new Dict(spec).set('Config', config);
}

/** Of the ways in which Docker spells one value, the same. */
function plainForm(field: string, value: Value): Value {
  const sorted = (key: (item: Value) => string) => asList(value).toSorted((a, b) => (key(a) < key(b) ? -1 : 1));
  if (field === 'Env' || field === 'ExtraHosts') return sorted(repr);
  if (field === 'Ulimits') return sorted((item) => str(at(item, 'Name')));
  if (field === 'Links')
    return asList(value)
      .map((link) => str(link).replace(/^\/([^:]+):\/[^/]+\//, '$1:'))
      .sort();
  if (field === 'CapAdd' || field === 'CapDrop')
    return asList(value)
      .map((each) => str(each).toUpperCase().replace(/^CAP_/, ''))
      .sort();
  if (field === 'NetworkMode') return value === 'default' || value === 'bridge' ? null : value;
  if (field === 'RestartPolicy') return ['no', '', null].includes(at(value, 'Name') as string | null) ? null : value;
  if (field === 'LogConfig') return dict({ Type: at(value, 'Type'), Config: dictAt(value, 'Config') });
  return value;
}

/** By section, the fields in which `wanted` differs from a container. `spec` says which of them the state gives. */
export function compareContainers(present: Value, wanted: Value, spec: Dict): Dict {
  const sections = SECTIONS.map(([section, fields]): [string, Dict] => {
    const compared = Object.keys(fields).filter(
      (field) => !DAEMON_DECIDES.includes(field) || dictAt(spec, section).has(field),
    );
    const fieldsOf = (container: Value) =>
      new Dict(compared.map((field) => [field, plainForm(field, at(container, section, field))]));
    return [section, differences(fieldsOf(present), fieldsOf(wanted))];
  });
  return new Dict(sections.filter(([, changes]) => changes.size > 0));
}
