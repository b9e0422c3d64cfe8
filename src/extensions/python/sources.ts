// Brine's Python, inside the bundle: a minion that is a single executable has no other files.
import { SALT_VERSION } from '../../system/version.ts';
import brineBoot from '../../../python/_brine/boot.py' with { type: 'text' };
import brine from '../../../python/_brine/__init__.py' with { type: 'text' };
import brineBridge from '../../../python/_brine/bridge.py' with { type: 'text' };
import brineChannel from '../../../python/_brine/channel.py' with { type: 'text' };
import brineEdits from '../../../python/_brine/edits.py' with { type: 'text' };
import brineHost from '../../../python/_brine/host.py' with { type: 'text' };
import brineImports from '../../../python/_brine/imports.py' with { type: 'text' };
import brineLoader from '../../../python/_brine/loader.py' with { type: 'text' };
import brineLogs from '../../../python/_brine/logs.py' with { type: 'text' };
import brinePlace from '../../../python/_brine/place.py' with { type: 'text' };
import brineRequests from '../../../python/_brine/requests.py' with { type: 'text' };
import brineScope from '../../../python/_brine/scope.py' with { type: 'text' };
import brineTables from '../../../python/_brine/tables.py' with { type: 'text' };
import brineWire from '../../../python/_brine/wire.py' with { type: 'text' };
import salt from '../../../python/salt/__init__.py' with { type: 'text' };
import saltCompat from '../../../python/salt/_compat.py' with { type: 'text' };
import saltClient from '../../../python/salt/client.py' with { type: 'text' };
import saltConfig from '../../../python/salt/config.py' with { type: 'text' };
import saltExceptions from '../../../python/salt/exceptions.py' with { type: 'text' };
import saltLoader from '../../../python/salt/loader.py' with { type: 'text' };
import saltReturners from '../../../python/salt/returners.py' with { type: 'text' };
import saltRunner from '../../../python/salt/runner.py' with { type: 'text' };
import saltSerializers from '../../../python/salt/serializers/__init__.py' with { type: 'text' };
import saltSerializersJson from '../../../python/salt/serializers/json.py' with { type: 'text' };
import saltSerializersYaml from '../../../python/salt/serializers/yaml.py' with { type: 'text' };
import saltUtils from '../../../python/salt/utils/__init__.py' with { type: 'text' };
import saltUtilsArgs from '../../../python/salt/utils/args.py' with { type: 'text' };
import saltUtilsBeacons from '../../../python/salt/utils/beacons.py' with { type: 'text' };
import saltUtilsData from '../../../python/salt/utils/data.py' with { type: 'text' };
import saltUtilsDecorators from '../../../python/salt/utils/decorators/__init__.py' with { type: 'text' };
import saltUtilsDecoratorsPath from '../../../python/salt/utils/decorators/path.py' with { type: 'text' };
import saltUtilsDictupdate from '../../../python/salt/utils/dictupdate.py' with { type: 'text' };
import saltUtilsFiles from '../../../python/salt/utils/files.py' with { type: 'text' };
import saltUtilsHttp from '../../../python/salt/utils/http.py' with { type: 'text' };
import saltUtilsJid from '../../../python/salt/utils/jid.py' with { type: 'text' };
import saltUtilsJson from '../../../python/salt/utils/json.py' with { type: 'text' };
import saltUtilsNetwork from '../../../python/salt/utils/network.py' with { type: 'text' };
import saltUtilsOdict from '../../../python/salt/utils/odict.py' with { type: 'text' };
import saltUtilsPath from '../../../python/salt/utils/path.py' with { type: 'text' };
import saltUtilsPlatform from '../../../python/salt/utils/platform.py' with { type: 'text' };
import saltUtilsStringutils from '../../../python/salt/utils/stringutils.py' with { type: 'text' };
import saltUtilsVersions from '../../../python/salt/utils/versions.py' with { type: 'text' };
import saltUtilsYaml from '../../../python/salt/utils/yaml.py' with { type: 'text' };
import saltVersion from '../../../python/salt/version.py' with { type: 'text' };

export const BOOT = brineBoot;

/** By path. `bridge` is the command that serves `salt.client`. */
export function pythonSources(bridge: readonly string[]): Record<string, string> {
  return {
    '_brine/__init__.py': brine,
    '_brine/bridge.py': brineBridge,
    '_brine/channel.py': brineChannel,
    '_brine/edits.py': brineEdits,
    '_brine/host.py': brineHost,
    '_brine/imports.py': brineImports,
    '_brine/loader.py': brineLoader,
    '_brine/logs.py': brineLogs,
    '_brine/place.py': `${brinePlace}BRIDGE = ${JSON.stringify(bridge)}\nSALT_VERSION = "${SALT_VERSION}"\n`,
    '_brine/requests.py': brineRequests,
    '_brine/scope.py': brineScope,
    '_brine/tables.py': brineTables,
    '_brine/wire.py': brineWire,
    'salt/__init__.py': salt,
    'salt/_compat.py': saltCompat,
    'salt/client.py': saltClient,
    'salt/config.py': saltConfig,
    'salt/exceptions.py': saltExceptions,
    'salt/loader.py': saltLoader,
    'salt/returners.py': saltReturners,
    'salt/runner.py': saltRunner,
    'salt/serializers/__init__.py': saltSerializers,
    'salt/serializers/json.py': saltSerializersJson,
    'salt/serializers/yaml.py': saltSerializersYaml,
    'salt/utils/__init__.py': saltUtils,
    'salt/utils/args.py': saltUtilsArgs,
    'salt/utils/beacons.py': saltUtilsBeacons,
    'salt/utils/data.py': saltUtilsData,
    'salt/utils/decorators/__init__.py': saltUtilsDecorators,
    'salt/utils/decorators/path.py': saltUtilsDecoratorsPath,
    'salt/utils/dictupdate.py': saltUtilsDictupdate,
    'salt/utils/files.py': saltUtilsFiles,
    'salt/utils/http.py': saltUtilsHttp,
    'salt/utils/jid.py': saltUtilsJid,
    'salt/utils/json.py': saltUtilsJson,
    'salt/utils/network.py': saltUtilsNetwork,
    'salt/utils/odict.py': saltUtilsOdict,
    'salt/utils/path.py': saltUtilsPath,
    'salt/utils/platform.py': saltUtilsPlatform,
    'salt/utils/stringutils.py': saltUtilsStringutils,
    'salt/utils/versions.py': saltUtilsVersions,
    'salt/utils/yaml.py': saltUtilsYaml,
    'salt/version.py': saltVersion,
  };
}
