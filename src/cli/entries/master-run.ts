// Started by the master for one of its own jobs. It ends when its socket does.
import { Socket } from 'node:net';
import { decodeDict } from '../../link/codec.ts';
import { Peer } from '../../link/peer.ts';
import { HELPER_DESCRIPTOR } from '../../master/helper-api.ts';
import { type RunMasterApi, runMasterApi, type RunProcessApi, runProcessApi } from '../../master/runs/api.ts';
import { workOnMaster } from '../../master/runs/work.ts';
import { createLogger } from '../logging.ts';

const peer: Peer<RunProcessApi, RunMasterApi> = new Peer(new Socket({ fd: HELPER_DESCRIPTOR }), {
  local: runProcessApi,
  remote: runMasterApi,
  onClose: () => process.exit(),
  handlers: {
    run(order) {
      const opts = decodeDict(order.opts);
      return workOnMaster(
        order,
        { role: 'master', opts, folders: order.folders },
        createLogger(opts, { toFile: true }),
        {
          request: peer.request,
          report: (progress) => peer.notify('run.progress', progress),
        },
      );
    },
  },
});
