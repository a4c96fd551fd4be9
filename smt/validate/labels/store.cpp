#include "smt/validate/labels/store.h"

#include <cstring>

namespace tileproof::smt {
namespace {

constexpr std::size_t kNamedBlobs = 2;

constexpr Label label_of(BlobId named) { return named == BlobId::Zero ? kZero : kJunk; }

}  // namespace

void append(Contents& contents, Piece piece) {
  if (piece.size == 0) return;
  if (!contents.empty() && contents.back().slice(contents.back().size, piece.size) == piece) {
    contents.back().size += piece.size;
  } else {
    contents.push_back(piece);
  }
}

void append(Key& key, const Storage& storage) {
  const auto add = [&](auto value) { key.push_back(word(value)); };
  add(storage.element.format);
  add(storage.element.scale);
  add(storage.order.kind);
  add(storage.order.block_rows);
  add(storage.order.block_columns);
  add(storage.logical.size());
  std::ranges::for_each(storage.logical, add);
  std::ranges::for_each(storage.physical, add);
}

Store::Store(Budget& budget, const Tensors& constants)
    : budget_(budget),
      constants_(constants),
      terms_(budget),
      dot_products_(terms_, budget),
      rows_(terms_, budget),
      contents_(budget),
      blob_recipes_(budget),
      blobs_(kNamedBlobs),
      factor_recipes_(budget) {}

Labels Store::input(const std::string& name, const TensorType& type) {
  const auto known = constants_.find(name);
  if (known == constants_.end()) return Labels(terms_.input(name, type));
  if (known->second.type != type) throw InputError("the values of " + name + " are not of its type");
  const Bytes size = element_bytes(type.element);
  Labels literals;
  for (Bytes at = 0; at < std::ssize(known->second.bytes); at += size) {
    budget_.tick();
    Pattern bits;
    std::memcpy(&bits.word, &known->second.bytes[at], size);
    literals.append(repeated(terms_.literal(bits, size)));
  }
  return literals;
}

std::optional<ElementType> Store::type_made(Label label) const {
  const Expression parts = terms_.expression(label);
  switch (parts.op) {
    case Operator::Input: return terms_.input_type(parts);
    case Operator::Cast: return cast_target(parts);
    case Operator::Formula: return terms_.formula_use(parts.detail).result;
    case Operator::Fold: return terms_.formula_use(rows_.setting_of(label)).result;
    default: return label != kZero && terms_.is_quiet(label) ? std::optional(kF16) : std::nullopt;
  }
}

std::uint32_t Store::number_of(const Contents& contents) {
  constexpr std::size_t kWordsOfPiece = 5;
  Key key(kWordsOfPiece * contents.size());
  auto out = key.begin();
  for (const auto& [blob, offset, size] : contents) {
    for (const std::uint32_t part : {word(blob), word(offset), word(offset >> 32), word(size), word(size >> 32)})
      *out++ = part;
  }
  return contents_.intern(key);
}

Piece Store::blob(const Key& recipe, Bytes element_size, const std::function<Labels()>& make) {
  const std::size_t number = kNamedBlobs + blob_recipes_.intern(recipe);
  if (number == blobs_.size()) blobs_.emplace_back();
  Blob& blob = blobs_[number];
  if (blob.labels.size() == 0) {
    blob = {make(), element_size};
    blob.labels.shrink_to_fit();
    budget_.keep(blob.labels.footprint());
  }
  return {static_cast<BlobId>(number), 0, blob.labels.size() * element_size};
}

Factors& Store::factors(const Key& recipe, ElementType element, const std::function<std::vector<Labels>()>& make) {
  const std::size_t number = factor_recipes_.intern(recipe);
  if (number == factors_.size()) budget_.keep(factors_.emplace_back(terms_, element, make()).footprint());
  return factors_[number];
}

Labels Store::elements(const Contents& contents, Bytes element_size) {
  Labels elements;
  std::vector<Label> bytes;  // Of an element that is not one whole element of a blob.
  for (Piece piece : contents) {
    const Blob& blob = (*this)[piece.blob];
    const bool named = is_named(piece.blob);
    while (piece.size > 0) {
      budget_.tick();
      Bytes taken = 1;
      const bool lines_up = named || (blob.element_size == element_size && piece.offset % element_size == 0);
      if (lines_up && bytes.empty() && piece.size >= element_size) {
        const std::int64_t count = piece.size / element_size;
        if (named) elements.append(repeated(label_of(piece.blob), count));
        if (!named) elements.append(blob.labels, piece.offset / element_size, count);
        taken = count * element_size;
      } else {
        const Label whole = named ? label_of(piece.blob) : blob.labels.at(piece.offset / blob.element_size);
        bytes.push_back(terms_.byte_of(whole, blob.element_size, piece.offset % blob.element_size));
        if (std::ssize(bytes) == element_size) {
          elements.append(repeated(terms_.from_bytes(bytes)));
          bytes.clear();
        }
      }
      piece = piece.slice(taken, piece.size - taken);
    }
  }
  budget_.tick(elements.runs().size());
  return elements;
}

bool Store::is_junk(const Contents& contents, Bytes position) const {
  for (const Piece& piece : contents) {
    if (position < piece.size) {
      if (is_named(piece.blob)) return piece.blob == BlobId::Junk;
      const Blob& blob = blobs_[static_cast<std::size_t>(piece.blob)];
      const Bytes byte = piece.offset + position;
      const Term term = blob.labels.at(byte / blob.element_size).term;
      return terms_.byte_is(Term::Junk, term, blob.element_size, byte % blob.element_size);
    }
    position -= piece.size;
  }
  throw InternalError("a byte outside its contents was asked for");
}

Store::Ranges Store::find_zeros(const Blob& blob) {
  Ranges zeros;
  const auto add = [&](Bytes begin, Bytes end) {
    if (zeros.empty() || zeros.back().second != begin) zeros.emplace_back(begin, end);
    zeros.back().second = end;
  };
  const Bytes size = blob.element_size;
  Bytes begin = 0;
  for (const Run& run : blob.labels.runs()) {
    const Bytes end = begin + run.count * size;
    const auto is_zero = [&](Bytes byte) { return terms_.byte_is(Term::Zero, run.term, size, byte % size); };
    bool has_zero_byte = false;
    for (Bytes byte = 0; byte < size; ++byte) has_zero_byte = has_zero_byte || is_zero(byte);
    if (run.term == Term::Zero) {
      add(begin, end);
    } else if (has_zero_byte) {
      for (Bytes byte = begin; byte < end; ++byte) {
        budget_.tick();
        if (is_zero(byte)) add(byte, byte + 1);
      }
    }
    begin = end;
  }
  budget_.tick(blob.labels.runs().size());
  budget_.keep(zeros.size() * sizeof(Ranges::value_type));
  return zeros;
}

void Store::for_each_zero_range(Piece piece, const std::function<void(Bytes, Bytes)>& visit) {
  if (piece.blob == BlobId::Zero) visit(0, piece.size);
  if (is_named(piece.blob)) return;
  Blob& blob = (*this)[piece.blob];
  if (!blob.zeros) blob.zeros = find_zeros(blob);
  auto range = std::ranges::upper_bound(*blob.zeros, piece.offset, {}, &Ranges::value_type::second);
  for (; range != blob.zeros->end() && range->first < piece.offset + piece.size; ++range) {
    budget_.tick();
    visit(std::max<Bytes>(range->first - piece.offset, 0), std::min(range->second - piece.offset, piece.size));
  }
}

}  // namespace tileproof::smt
