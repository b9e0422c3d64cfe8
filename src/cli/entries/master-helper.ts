// Started by the master. It ends when its socket does.
import { Socket } from 'node:net';
import { decodeDict } from '../../link/codec.ts';
import { Peer } from '../../link/peer.ts';
import { HELPER_DESCRIPTOR, type HelperApi, helperApi } from '../../master/helper-api.ts';
import { helperHandlers } from '../../master/helper-work.ts';
import { createLogger } from '../logging.ts';

const peer: Peer<HelperApi, Record<never, never>> = new Peer(new Socket({ fd: HELPER_DESCRIPTOR }), {
  local: helperApi,
  remote: {},
  onClose: () => process.exit(),
  handlers: {
    configure({ opts: encoded, folders }) {
      const opts = decodeDict(encoded);
      peer.handlers = helperHandlers({ role: 'master', opts, folders }, createLogger(opts, { toFile: true }));
    },
  },
});
