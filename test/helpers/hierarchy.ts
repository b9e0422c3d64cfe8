// Masters below masters, each with real minions.
import { Fleet } from './fleet.ts';
import { until } from './processes.ts';
import { startRelay } from './relay.ts';

/** `top` has web1 and the syndic `region`, which has web2 and the syndic `site`, which has web3. */
export const THREE_LEVELS = {
  minions: ['web1'],
  syndics: { region: { minions: ['web2'], syndics: { site: { minions: ['web3'] } } } },
};

/**
 * A level is `{ minions, syndics, settings }`. `minions` is a list of ids, or their settings by id, and `syndics` has
 * levels by id. Returns once the master `top` has every minion present.
 *
 * `masters` and `minions` are by id. `links` has, by syndic, the relay that stands for the network above it.
 */
export async function startHierarchy(test, tree = THREE_LEVELS, files = {}) {
  const fleet = new Fleet(test, files);
  const [masters, minions, links] = [{}, {}, {}];
  const build = async (name, { minions: own = [], syndics = {}, settings = {} }, upper) => {
    if (upper) links[name] = await startRelay(test, upper.settings.ret_port);
    const upward = upper && { syndic_master: links[name].address, syndic_id: name };
    const master = (masters[name] = await fleet.master({ order_masters: true, ...upward, ...settings }, name));
    await master.start().ready();
    for (const [id, theirs] of Array.isArray(own) ? own.map((each) => [each, {}]) : Object.entries(own))
      minions[id] = fleet.minion(id, master.address, theirs).start();
    await Promise.all(Object.entries(syndics).map(([id, level]) => build(id, level, master)));
  };
  await build('top', tree);
  const { top } = masters;
  await top.hasPresent(...Object.keys(minions));
  await until(async () => {
    const grains = await top.runner('cache.grains');
    return Object.keys(minions).every((id) => grains[id]?.id === id);
  });
  return { fleet, top, masters, minions, links };
}

/** Cuts a syndic off until the function that is returned is called. */
export function cutOff(link) {
  link.isDown = true;
  link.cut();
  return () => (link.isDown = false);
}

/** Waits until the master counts these minions as away. */
export function hasAway(master, ...ids) {
  return until(async () => {
    const away = await master.runner('manage.not_present');
    return ids.every((id) => away.includes(id));
  });
}
