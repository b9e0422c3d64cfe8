import { failed, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import {
  clusterId,
  clusterName,
  clusterParams,
  createCluster,
  dropCluster,
  listClusters,
} from '../postgres/clusters.ts';
import { NOT_YET } from '../postgres/psql.ts';

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'postgres_cluster.present',
    doc: 'Makes a cluster exist, on Debian. It is not started.',
    example: 'reports:\n  postgres_cluster.present:\n    - version: 15\n    - port: 5433',
    params: clusterParams,
    async plan(context, args) {
      const id = clusterId(args);
      const found = (await listClusters(context)).get(id);
      if (!(found instanceof Dict))
        return planDeed(`create the cluster ${id}`, worded(id, 'Present'), () => createCluster(context, args));
      const wrong = (['port', 'datadir'] as const).find((key) => args[key] && args[key] !== str(found.get(key)!));
      return wrong
        ? failed(
            'database.refused',
            `The ${wrong} of the cluster ${id} is ${str(found.get(wrong)!)}, and this state cannot change it`,
          )
        : succeeded(`The cluster ${id} exists`);
    },
  }),
  awaiting(NOT_YET, {
    name: 'postgres_cluster.absent',
    doc: 'Stops a cluster, and deletes it with its data.',
    example: 'reports:\n  postgres_cluster.absent:\n    - version: 15',
    params: clusterName,
    async plan(context, args) {
      const id = clusterId(args);
      if (!(await listClusters(context)).has(id)) return succeeded(`There is no cluster ${id}`);
      return planDeed(`delete the cluster ${id}`, worded(args.name, 'Absent'), () => dropCluster(context, args, true));
    },
  }),
];
