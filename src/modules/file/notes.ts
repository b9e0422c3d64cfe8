// For docs/modules/file.md.
export const notes = [
  'Content is replaced atomically, keeping the owner, mode, ACL and extended attributes, so a full disk ' +
    'leaves the old file whole. A bind-mounted file, and a hard-linked one that is edited, are written in ' +
    'place after the space has been claimed.',
  'Edits keep CRLF endings, a byte order mark and bytes that are not UTF-8. As in Salt, lines that `append`, ' +
    '`prepend`, `replace` and `line` add end in LF. Files over 256 MiB are not edited, and diffs stop at 4 ' +
    'MiB.',
  '`test=True` reports what a real run would do, also where Salt foresees something else. It accepts a user ' +
    'or group that an earlier state would create.',
  '`managed` honours `show_diff: False`, writes through a dangling link, compares content as bytes, and runs ' +
    '`check_cmd` only when the content changes.',
  '`directory` honours `max_depth` for files too, keeps a directory that holds a file in `exclude_pat`, and ' +
    'never changes the mode of what a link leads to unless `follow_symlinks` is set.',
  '`symlink` retargets without `force`, and with it replaces a directory. `absent` also removes pipes and ' +
    'devices. `copy` with `force` reports no change when the copy is already the same, and with `preserve` ' +
    'keeps the owner.',
  '`line` adds nothing when the content is already in place, in `insert` mode too. `line` and `serialize` ' +
    'report a change of owner or mode. `keyvalue` has no `search_only`, which Salt ignores.',
  '`tidied` with only `age` keeps fresh files. `pruned` succeeds when nothing is old enough or, with ' +
    '`ignore_errors`, when nothing is empty.',
  '`serialize` has `yaml`, `json`, `configparser`, `keyvalue`, `toml` and `python`; the last two cannot be ' +
    'used with `merge_if_exists`. The template engines are `jinja` and `py`.',
  "With `template`, a source that is not UTF-8 is copied as it is, unless it is text with Jinja's tags, which is an error.",
  'A function that cannot do its work fails the job, where Salt at times returns a sentence such as "File not found".',
  '`file.shortcut` is for Windows and is not supported. Keeping SELinux labels, the SELinux functions and ' +
    '`attrs` are untested.',
];
