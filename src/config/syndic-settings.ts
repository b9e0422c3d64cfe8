// The settings of a hierarchy of masters. docs/syndics.md describes them.
import { flag, optionalText, port, text, texts } from './setting-kinds.ts';

export const SYNDIC_SETTINGS = {
  order_masters: flag(false),
  allowed_syndics: texts(['*']),
  syndic_master: texts([]),
  syndic_master_port: port(4506),
  syndic_finger: text(''),
  syndic_id: optionalText,
  syndic_pidfile: optionalText,
  syndic_log_file: optionalText,
} as const;
