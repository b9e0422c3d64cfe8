// Reads, makes and changes databases.
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { BrineError } from '../../system/failure.ts';
import { type Connection, connectionParams, quoteName, quoteText, runSql } from './client.ts';

export const databaseParams = {
  name: p.text,
  character_set: textOrNothing,
  collate: textOrNothing,
  ...connectionParams,
};

export async function findDatabase(context: Context, connection: Connection, name: string) {
  const rows = await runSql(
    context,
    connection,
    'SELECT SCHEMA_NAME, DEFAULT_CHARACTER_SET_NAME, DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA;',
  );
  const [, character_set, collate = ''] = rows.find(([each]) => each === name) ?? [];
  return character_set === undefined ? undefined : { character_set, collate };
}

export async function saveDatabase(
  context: Context,
  verb: 'CREATE' | 'ALTER',
  args: Args<typeof databaseParams>,
): Promise<void> {
  const { name, character_set, collate } = args;
  const clauses = [
    character_set && `CHARACTER SET ${quoteText(character_set)}`,
    collate && `COLLATE ${quoteText(collate)}`,
  ];
  await runSql(context, args, `${verb} DATABASE ${quoteName(name)} ${clauses.join(' ')};`);
}

export async function dropDatabase(context: Context, connection: Connection, name: string): Promise<void> {
  if (name === 'mysql')
    throw new BrineError('argument.invalid', "the database 'mysql' holds the accounts, and is never dropped");
  await runSql(context, connection, `DROP DATABASE ${quoteName(name)};`);
}
