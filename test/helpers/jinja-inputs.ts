// Seeded generators of Jinja source. They mostly give each place a value of the right type, and now and then any value.
import { Random } from '../../src/lang/python/random.ts';

/** Each `@name` in a rule stands for another rule. Rules with no `@` end the recursion. */
const words = (text) => text.trim().split(/\s*(?:\n| ¦ )\s*/);

const RULES = {
  int: words(String.raw`
    0 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ (-1) ¦ (-5) ¦ 255 ¦ 1_000 ¦ 0x1f ¦ 9007199254740993 ¦ n ¦ true
    (@int + @int) ¦ (@int - @int) ¦ (@int * @int) ¦ (@int // @int) ¦ (@int % @int) ¦ (@int ** @small) ¦ (-@int) ¦ (@int|abs)
    (@list|length) ¦ (@text|count) ¦ (@any|int) ¦ (@digits|int(9, @base)) ¦ (@ints|sum) ¦ (@int|round(@offset)) ¦ (@text|wordcount)
    @text.find(@text) ¦ @text.rfind(@text, @offset) ¦ @text.count(@text, @offset, @offset) ¦ @text.index(@text) ¦ @list.count(@any)
    @ints.index(@int) ¦ (@int).bit_length() ¦ (@text.encode()|length) ¦ (@ints|first) ¦ (@ints|last) ¦ @ints[@offset]`),
  small: words('0 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ 9'),
  offset: words('0 ¦ 1 ¦ 2 ¦ 4 ¦ 30 ¦ (-1) ¦ (-2) ¦ (-9)'),
  bound: words('none ¦ 0 ¦ 1 ¦ 3 ¦ -1 ¦ -2 ¦ 9'),
  base: words('0 ¦ 2 ¦ 8 ¦ 10 ¦ 16'),
  digits: words(
    `'12' ¦ ' -7 ' ¦ '0x1F' ¦ '010' ¦ '1_0' ¦ '1__0' ¦ '3.9' ¦ '1e3' ¦ '0b11' ¦ '.5' ¦ 'nan' ¦ '' ¦ 'ff' ¦ '+4'`,
  ),
  float: words(`
    0.0 ¦ 0.5 ¦ 1.0 ¦ 2.5 ¦ 2.675 ¦ (-1.25) ¦ 1e16 ¦ 1e22 ¦ 1.5e-7 ¦ 99999.95 ¦ 0.0001 ¦ 1234567.891
    (@float + @number) ¦ (@number - @float) ¦ (@float * @number) ¦ (@number / @small) ¦ (@small / @float) ¦ (@float // @small)
    (@float % @number) ¦ (@float|round(@offset)) ¦ (@number|round(@small, 'ceil')) ¦ (@digits|float) ¦ (@any|float) ¦ (-@float) ¦ (@float|abs)`),
  number: words('4 ¦ @int ¦ @float'),
  text: words(String.raw`
    '' ¦ 'a' ¦ 'b' ¦ ' ' ¦ ',' ¦ 'a,b,,c' ¦ ' x  y ' ¦ "it's" ¦ 'Ab-cD e2f' ¦ 'é😀ß' ¦ 'l1\nl2\r\n\nl3\n' ¦ '\t<b>&"' ¦ '-12' ¦ s ¦ '\d\x41\101'
    'well-known words--and a verylongwordindeed, too' ¦ 'see www.example.com, (http://a.org/x) or me@b.org.'
    (@text + @text) ¦ (@any ~ @any) ¦ (@text * @small) ¦ @text[@offset] ¦ @text[@bound:@bound] ¦ @text[@bound:@bound:@offset]
    @text.upper() ¦ @text.lower() ¦ @text.title() ¦ @text.capitalize() ¦ @text.swapcase() ¦ @text.casefold() ¦ @text.strip() ¦ @text.expandtabs(@small)
    @text.lstrip(@text) ¦ @text.rstrip(@text) ¦ @text.replace(@text, @text) ¦ @text.replace(@text, @text, @offset) ¦ @text.zfill(@small)
    @text.center(@small) ¦ @text.ljust(@small, '.') ¦ @text.rjust(@small) ¦ @text.join(@texts) ¦ @text.removeprefix(@text) ¦ @text.removesuffix(@text)
    @text.encode().upper().decode() ¦ @text.encode('ascii', 'replace').hex() ¦ @text.translate(''.maketrans('ab', 'xy', ','))
    (@any|string) ¦ (@any|upper) ¦ (@any|title) ¦ (@any|capitalize) ¦ (@any|trim) ¦ (@any|center(@small)) ¦ (@any|replace(@text, @any))
    (@text|indent(@small, @bool, @bool)) ¦ (@text|truncate(9, @bool, '..', @small)) ¦ (@text|wordwrap(@small, @bool, none, @bool)) ¦ (@text|reverse)
    (@list|join(@text)) ¦ (@text|urlencode) ¦ (@dict|urlencode) ¦ (@any|pprint) ¦ ([@any, @any, @any, @dict]|pprint) ¦ (@number|filesizeformat(@bool))
    ('%s|%r'|format(@any, @any)) ¦ (@any|default(@any, @bool)|string) ¦ (@text|striptags) ¦ @formatted`),
  formatted: words(`
    ('%s' % 1) ¦ ('%@flags@width@places@kind' % @number) ¦ ('%@flags@width@places@kind' % @int) ¦ ('%@flags@width@places@conversion' % (@any,))
    ('%(a)s %%' % @dict) ¦ ('%s' % @any) ¦ ('%*d' % (@offset, @int))
    '{:@align@sign@width@grouping@places@type}'.format(@number) ¦ '{:@align@sign@width@grouping@type}'.format(@int)
    '{:@align@width@places}'.format(@text) ¦ '{1!@conversion}{{{0}}}{k}'.format(@any, @any, k=@any) ¦ '{0[a]}{1[0]:>{2}}'.format(@dict, @ints, @small)`),
  flags: ['', '', '-', '+', '0', ' ', '#', '+0', '#0'],
  width: ['', '', '3', '08', '12'],
  places: ['', '', '.0', '.1', '.3', '.17'],
  kind: [...'dixXoeEfgG'],
  conversion: [...'sra'],
  align: ['', '', '<', '>', '^', '*=', '0>', '_^'],
  sign: ['', '', '+', ' ', '#'],
  grouping: ['', '', '', ',', '_'],
  type: ['', '', ...'dbxXoeEfgG%'],
  bool: words(`
    true ¦ false ¦ (not @any) ¦ (@any == @any) ¦ (@any != @any) ¦ (@number < @number <= @number) ¦ (@text >= @text) ¦ (@ints > @ints)
    (@any in @list) ¦ (@text not in @text) ¦ (@text in @dict) ¦ (@any is @test) ¦ (@any is not @test) ¦ (@int is divisibleby @small) ¦ (@int is odd)
    @text.startswith(@text) ¦ @text.endswith((@text, @text), @offset) ¦ @text.@predicate() ¦ (@dict.keys() == @dict.keys()) ¦ (@int is in @ints)`),
  test: words(
    'defined ¦ undefined ¦ none ¦ string ¦ number ¦ integer ¦ float ¦ boolean ¦ mapping ¦ iterable ¦ sequence ¦ lower ¦ upper ¦ true',
  ),
  predicate: words(
    'isalnum ¦ isalpha ¦ isascii ¦ isdigit ¦ isidentifier ¦ islower ¦ isprintable ¦ isspace ¦ istitle ¦ isupper',
  ),
  ints: words(`
    [] ¦ [3, 1, 2] ¦ [0, 1, 1] ¦ numbers ¦ [@int, @int] ¦ (range(@offset, @offset, @offset)|list) ¦ (range(@small)[@bound:@bound]|list) ¦ (@ints + @ints)
    (@ints|sort(@bool)) ¦ (@ints|select('gt', @int)|list) ¦ (@ints|reject('even')|list) ¦ (@texts|map('length')|list) ¦ (rows|map(attribute='id')|list)`),
  texts: words(`
    ['b', 'A', 'a'] ¦ [@text, @text] ¦ @text.split() ¦ @text.split(@text) ¦ @text.split(none, @offset) ¦ @text.rsplit(@text, @offset) ¦ (@text|list)
    @text.rsplit(none, @small) ¦ @text.splitlines(@bool) ¦ @text.partition(@text) ¦ @text.rpartition(@text) ¦ (@texts|sort(case_sensitive=@bool))`),
  list: words(`
    () ¦ [none] ¦ rows ¦ @ints ¦ @texts ¦ [@any, @any] ¦ (@any,) ¦ (@list * @small) ¦ @list[@bound:@bound:@offset] ¦ (@list|reverse|list)
    (@list|select|list) ¦ (@list|batch(@small + 1, @any)|list) ¦ (@list|slice(@small, @any)|list) ¦ (@dict|dictsort) ¦ (@dict|items|list)
    (@dict.items()|list) ¦ (@dict.values()|list) ¦ (rows|groupby('g')|map('list')|list) ¦ (rows|sort(attribute='g,id', reverse=@bool))
    (rows|selectattr('g', 'eq', @text)|list) ¦ (rows|rejectattr('on', 'defined')|list) ¦ (rows|map(attribute='on', default=@any)|list)`),
  dict: words(
    `{} ¦ {'a': 1} ¦ table ¦ {'b': @any, 'a': @any} ¦ {@text: @any, @int: @any} ¦ dict(@dict, z=@any) ¦ @dict.copy() ¦ dict(@dict.items())`,
  ),
  any: words(`
    none ¦ 1 ¦ 'x' ¦ @int ¦ @float ¦ @text ¦ @text ¦ @bool ¦ @list ¦ @dict ¦ (@any or @any) ¦ (@any and @any) ¦ (@any if @any else @any)
    @dict.get(@text) ¦ @dict.get('a', @any) ¦ (@dict.a|d(0)) ¦ (@list[@offset]|d(none)) ¦ (nope|d(@any)) ¦ (@any + @any) ¦ (@any < @any)`),
  bare: words(`
    1 ¦ 2 ¦ n ¦ 'a' ¦ 0 ¦ @bare + @bare ¦ @bare - @bare ¦ @bare * @bare ¦ @bare ~ @bare ¦ @bare // @bare ¦ -@bare ¦ not @bare ¦ @bare|int
    @bare and @bare ¦ @bare or @bare ¦ @bare == @bare ¦ @bare < @bare ¦ @bare if @bare else @bare ¦ (@bare) ¦ (@bare is number)`),

  variable: words('n ¦ s ¦ v'),
  value: words(
    `1 ¦ 'z' ¦ n ¦ s ¦ v ¦ ns.k ¦ numbers ¦ (@variable ~ '!') ¦ @variable == 1 ¦ m(@value) ¦ (nope if false)`,
  ),
  body: ['.', '<', '@statement', '@statement@statement', '@statement-@statement'],
  loopBody: words(`
    {{ loop.index }} ¦ {{ loop.revindex }}{{ loop.last }}@body ¦ {{ loop.previtem|d('-') }}{{ loop.nextitem|d('-') }} ¦ @body{{ v }}
    {{ loop.cycle(1, 2) }}{{ loop.changed(v) }}{{ loop.length }} ¦ {% if @value %}{% break %}{% endif %}@body
    {% if v == 1 %}{% continue %}{% endif %}@body ¦ {% do seen.append(v) %}{{ loop.last }}`),
  statement: words(`
    {{ n }} ¦ {{ v }} ¦ {{ @value }} ¦ {% set @variable = @value %} ¦ {% set ns.k = @value %} ¦ {% set n, v = @value, @value %}
    {% if @value %}@body{% elif @value %}@body{% else %}@body{% endif %} ¦ {% with v = @value, n = v %}@body{% endwith %}
    {% for v in @ints %}@loopBody{% else %}@body{% endfor %} ¦ {% for v in [1, 2, 1, 3] if v not in seen %}@loopBody{% endfor %}
    {% for s, v in table.items() %}@loopBody{% endfor %} ¦ {% set s | upper %}@body{% endset %} ¦ {% filter replace('.', ':') %}@body{% endfilter %}
    {% for v in [1, [2, [3]]] recursive %}{{ loop.depth }}{{ loop(v) if v is iterable else v }}{% endfor %}
    {% call(v) wrap(@value) %}{{ v }}{{ n }}{% endcall %} ¦ {{ rest(@value, *numbers, k=@value) }} ¦ {% do numbers.insert(@offset, 4) %}
    {% include 'part' %} ¦ {% include ['none', 'part'] %} ¦  {% include 'child' %} ¦ {% include 'none' ignore missing %}
    {% import 'part' as part with context %}{{ part.own }}{{ part.show() }} ¦ {% from 'part' import show as other %}{{ other() }}
    {% autoescape true %}{{ @value ~ '<' }}{{ '<'|safe ~ s ~ '>' }}{{ ['<', '>'|safe]|join }}{{ '&'|e|e }}{% endautoescape %}`),

  blank: ['', '', ' ', '\n', '  \n', '\n  ', '\t', '\n\n', 'x', ' y ', '\r\n', '\n # note\n', ' ## note'],
  mark: ['', '', '-', '+'],
  trim: ['', '-'],
  spaced: [
    'a',
    '@blank@spaced@blank@spaced@blank',
    '@blank{{@mark 1 @trim}}@blank',
    '@blank{%@mark if 1 @mark%}@blank@spaced{%@mark endif @mark%}@blank',
    '@blank{#@mark note @mark#}@blank',
    '@blank{%@mark raw @trim%}@blank{{ x }}@blank{%@mark endraw @mark%}@blank',
    '@blank\n  %% for i in [1,\n 2]:@trim\n@spaced\n%% endfor\n@blank',
  ],
};

export function generate(start, count, seed, depth = 4) {
  const random = new Random(seed);
  const expand = (text, room) =>
    text.replace(/@([a-zA-Z]+)/g, (whole, name) => {
      if (!Object.hasOwn(RULES, name)) return whole;
      const choices = room > 0 ? RULES[name] : RULES[name].filter((rule) => !/@[a-z]{2}/.test(rule));
      return expand(choices[random.below(choices.length)], room - 1);
    });
  return Array.from({ length: count }, () => expand(start, 1 + random.below(depth)));
}
