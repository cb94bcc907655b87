package dev.spillway.changelog.index;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.IvParameterSpec;

/** Encrypts one file's blocks so that each can be read alone. Not thread-safe. */
final class BlockCipher {
  private static final int KEY_BITS = 256;
  private static final int COUNTER_BYTES = 16;

  private final SecretKey key;
  private final Cipher cipher;

  private BlockCipher(SecretKey key) throws IOException {
    this.key = key;
    try {
      this.cipher = Cipher.getInstance("AES/CTR/NoPadding");
    } catch (GeneralSecurityException e) {
      throw failed(e);
    }
  }

  /** The key is for one file only, and never leaves the heap. */
  static BlockCipher withNewKey() throws IOException {
    try {
      KeyGenerator keys = KeyGenerator.getInstance("AES");
      keys.init(KEY_BITS);
      return new BlockCipher(keys.generateKey());
    } catch (GeneralSecurityException e) {
      throw failed(e);
    }
  }

  BlockCipher forAnotherThread() throws IOException {
    return new BlockCipher(key);
  }

  /** Encrypts or decrypts, which in counter mode are the same. No two blocks share a counter. */
  byte[] apply(int block, byte[] bytes, int length) throws IOException {
    try {
      byte[] counter = ByteBuffer.allocate(COUNTER_BYTES).putLong(block).array();
      cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(counter));
      return cipher.doFinal(bytes, 0, length);
    } catch (GeneralSecurityException e) {
      throw failed(e);
    }
  }

  private static IOException failed(GeneralSecurityException cause) {
    return new IOException("Cannot use AES for a local copy of a data file", cause);
  }
}
