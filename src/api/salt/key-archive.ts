// The tar file in which `POST /keys` returns a key pair.

const BLOCK = 512;

/** For small files with short ASCII names, which only their owner may read. */
export function keyArchive(files: Readonly<Record<string, string>>): Buffer {
  const octal = (value: number, width: number) => `${value.toString(8).padStart(width - 1, '0')}\0`;
  const blocks = Object.entries(files).flatMap(([name, text]) => {
    const [header, content] = [Buffer.alloc(BLOCK), Buffer.from(text)];
    const numbers = [
      octal(0o600, 8),
      octal(0, 8),
      octal(0, 8),
      octal(content.length, 12),
      octal(Math.floor(Date.now() / 1000), 12),
    ];
    header.write(name);
    // The checksum counts its own field as spaces.
    header.write(`${numbers.join('')}${' '.repeat(8)}0`, 100);
    header.write('ustar\x0000', 257);
    header.write(
      octal(
        header.reduce((sum, byte) => sum + byte, 0),
        7,
      ),
      148,
    );
    return [header, content, Buffer.alloc(-content.length & (BLOCK - 1))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]);
}
