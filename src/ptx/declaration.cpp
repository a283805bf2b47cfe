#include "ptx/declaration.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "ptx/expression.hpp"

namespace drylaunch::ptx {
namespace {

constexpr std::uint64_t kMaxVariableSize = std::uint64_t{1} << 46;
constexpr std::uint64_t kMaxInitialisedSize = std::uint64_t{1} << 28;

std::string_view dottedWord(const Lexer& lexer) {
  return lexer.at(Token::Kind::Dotted) ? lexer.peek().text.substr(1) : std::string_view{};
}

std::uint32_t parseAlignment(Lexer& lexer) {
  const std::uint32_t alignment = lexer.expectCount();
  if (!std::has_single_bit(alignment)) {
    lexer.fail("an alignment must be a power of two");
  }
  return alignment;
}

// After `.attribute`.
bool parseIsManaged(Lexer& lexer) {
  bool managed = false;
  lexer.expect("(");
  do {
    managed |= lexer.take().text == ".managed";
    if (lexer.accept("(")) {
      lexer.skipPast(")");
    }
  } while (lexer.accept(","));
  lexer.expect(")");
  return managed;
}

// After `.ptr`, whose alignment is that of what it points at.
Space parsePointee(Lexer& lexer) {
  const auto space = spaceNamed(dottedWord(lexer));
  if (space) {
    lexer.take();
  }
  if (lexer.accept(".align")) {
    parseAlignment(lexer);
  }
  return space.value_or(Space::Generic);
}

std::uint64_t bitsAs(Type type, Constant value) {
  if (type == Type::F64 && value.kind != Constant::Kind::Float64) {
    return std::bit_cast<std::uint64_t>(value.toDouble());
  }
  if (type == Type::F32 && value.kind != Constant::Kind::Float32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value.toDouble()));
  }
  return value.bits;
}

class Initialiser {
 public:
  Initialiser(Lexer& lexer, Variable& variable) : lexer_(lexer), variable_(variable) {}

  // `sizes` holds the size of this aggregate (0 if unbounded), of its elements, of theirs, and so
  // on. Returns the size of the elements that were given.
  std::uint64_t parse(std::span<const std::uint64_t> sizes, std::uint64_t offset) {
    if (sizes.size() == 1) {
      parseScalar(offset);
      return sizes[0];
    }
    lexer_.expect("{");
    std::uint64_t filled = 0;
    for (bool more = !lexer_.at("}"); more; more = lexer_.accept(",")) {
      if (filled >= (sizes[0] != 0 ? sizes[0] : kMaxVariableSize)) {
        lexer_.fail("this initialiser has more values than the variable has elements");
      }
      const auto element = lexer_.at("{") ? sizes.subspan(1) : sizes.last(1);
      parse(element, offset + filled);
      filled += element[0];
    }
    lexer_.expect("}");
    if (sizes[0] != 0 && filled > sizes[0]) {
      lexer_.fail("this initialiser has more values than the variable has elements");
    }
    return (filled + sizes[1] - 1) / sizes[1] * sizes[1];
  }

 private:
  [[nodiscard]] bool atAddress() const {
    return lexer_.at(Token::Kind::Name) && !lexer_.at("WARP_SZ");
  }

  Relocation parseAddress(std::uint64_t offset) {
    Relocation relocation;
    relocation.offset = offset;
    relocation.symbol = lexer_.expectName();
    std::uint64_t addend = 0;
    if (relocation.symbol == "generic" && lexer_.accept("(")) {
      relocation.symbol = lexer_.expectName();
      addend += static_cast<std::uint64_t>(parseOffset(lexer_));
      lexer_.expect(")");
    }
    addend += static_cast<std::uint64_t>(parseOffset(lexer_));
    relocation.addend = static_cast<std::int64_t>(addend);
    return relocation;
  }

  void parseScalar(std::uint64_t offset) {
    const unsigned size = sizeOf(variable_.type);
    if (offset + size > kMaxInitialisedSize) {
      lexer_.fail("initialisers of more than 256 MiB are not supported");
    }
    auto& bytes = variable_.initialBytes;
    bytes.resize(std::max<std::size_t>(bytes.size(), offset + size));
    if (atAddress()) {
      addWholeAddress(parseAddress(offset), size);
      return;
    }
    std::uint64_t bits = bitsAs(variable_.type, parseConstant(lexer_));
    if (lexer_.accept("(")) {
      bits = parseMaskedByte(bits, offset);
      lexer_.expect(")");
    }
    std::memcpy(&bytes[offset], &bits, std::min<std::size_t>(size, sizeof bits));
  }

  void addWholeAddress(Relocation relocation, unsigned size) {
    if (size >= sizeof(std::uint64_t)) {
      variable_.relocations.push_back(relocation);
      return;
    }
    for (unsigned byte = 0; byte < size; ++byte, ++relocation.offset) {
      relocation.onlyByte = static_cast<std::uint8_t>(byte);
      variable_.relocations.push_back(relocation);
    }
  }

  // The argument of `0xFF00(...)`.
  std::uint64_t parseMaskedByte(std::uint64_t mask, std::uint64_t offset) {
    const int shift = std::countr_zero(mask);
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xFF) {
      lexer_.fail("a mask in an initialiser must select one byte");
    }
    if (!atAddress()) {
      return (parseInteger(lexer_) & mask) >> shift;
    }
    Relocation relocation = parseAddress(offset);
    relocation.onlyByte = static_cast<std::uint8_t>(shift / 8);
    variable_.relocations.push_back(relocation);
    return 0;
  }

  Lexer& lexer_;
  Variable& variable_;
};

// The sizes of the variable, its elements, their elements, and so on down to a scalar.
std::vector<std::uint64_t> parseSizes(Lexer& lexer, const Specifiers& specifiers) {
  std::vector<std::uint64_t> sizes;
  while (lexer.accept("[")) {
    sizes.push_back(lexer.at("]") ? 0 : parseInteger(lexer));
    lexer.expect("]");
    if (sizes.size() > kMaxNesting || (sizes.size() > 1 && sizes.back() == 0)) {
      lexer.fail("this array's dimensions are not valid");
    }
  }
  if (specifiers.vectorLength > 1) {
    sizes.push_back(specifiers.vectorLength);
  }
  // A texture or sampler is a 64-bit handle.
  const Type type = specifiers.pattern.type;
  sizes.push_back(type == Type::Other ? sizeof(std::uint64_t) : sizeOf(type));
  for (std::size_t i = sizes.size() - 1; i-- > 0;) {
    if (sizes[i] > kMaxVariableSize / sizes[i + 1]) {
      lexer.fail("this array is larger than any device's memory");
    }
    sizes[i] *= sizes[i + 1];
  }
  return sizes;
}

}  // namespace

Linkage parseLinkage(Lexer& lexer) {
  if (lexer.accept(".visible")) {
    return Linkage::Visible;
  }
  if (lexer.accept(".weak") || lexer.accept(".common")) {
    return Linkage::Weak;
  }
  return lexer.accept(".extern") ? Linkage::Extern : Linkage::Internal;
}

bool atDeclaration(const Lexer& lexer) {
  return lexer.at(".reg") || lexer.at(".tex") || spaceNamed(dottedWord(lexer));
}

Specifiers parseSpecifiers(Lexer& lexer) {
  if (!atDeclaration(lexer)) {
    lexer.failExpecting("a declaration");
  }
  Specifiers specifiers;
  Variable& pattern = specifiers.pattern;
  specifiers.isRegister = lexer.at(".reg");
  pattern.space = spaceNamed(lexer.take().text.substr(1)).value_or(Space::Global);
  pattern.type = Type::None;
  std::uint32_t alignment = 0;
  while (lexer.at(Token::Kind::Dotted)) {
    if (lexer.accept(".align")) {
      alignment = parseAlignment(lexer);
    } else if (lexer.accept(".attribute")) {
      pattern.managed = parseIsManaged(lexer);
    } else if (lexer.accept(".ptr")) {
      pattern.pointsInto = parsePointee(lexer);
    } else if (const auto length = vectorLengthNamed(dottedWord(lexer))) {
      specifiers.vectorLength = *length;
      lexer.take();
    } else if (const auto type = typeNamed(dottedWord(lexer))) {
      pattern.type = *type;
      lexer.take();
    } else {
      break;
    }
  }
  if (pattern.type == Type::None) {
    lexer.failExpecting("a type");
  }
  const unsigned scalarSize = pattern.type == Type::Other ? 8 : sizeOf(pattern.type);
  pattern.alignment = alignment != 0 ? alignment : scalarSize * specifiers.vectorLength;
  return specifiers;
}

Variable parseDeclarator(Lexer& lexer, const Specifiers& specifiers) {
  Variable variable = specifiers.pattern;
  variable.name = lexer.expectName();
  const std::vector<std::uint64_t> sizes = parseSizes(lexer, specifiers);
  variable.size = sizes.front();
  if (!lexer.accept("=")) {
    return variable;
  }
  if (variable.type == Type::Other) {
    lexer.skipBlock();  // a sampler's settings
  } else {
    variable.size = std::max(variable.size, Initialiser(lexer, variable).parse(sizes, 0));
  }
  return variable;
}

}  // namespace drylaunch::ptx
