// The route for Prometheus. Nothing is loaded or measured until the first scrape.
import type { Site } from './site.ts';

export function addMetrics({ app, entrance, visitOf }: Site): void {
  const start = async () => (await import('./measures.ts')).startMeasuring(entrance.services);
  let scrape: Awaited<ReturnType<typeof start>> | undefined;
  app.get('/metrics', async (request, reply) => {
    const { permissions } = visitOf(request);
    if (!permissions.readsCluster) throw permissions.refusal("read the metrics, which needs '@metrics'");
    const { type, text } = await (scrape ??= await start())();
    return reply.type(type).send(text);
  });
}
